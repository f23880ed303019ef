function [labels, objective, F] = jtelm(X, y, W, b, lambda, alpha, gamma, delta)
% The joint transfer ELM (Zang, Li, Ma and Ma 2023), Algorithm 1.
% The rows of X are samples, and y is NaN on the target.
% W and b are the random hidden layer. The objectives are those of (10) and (14).
source = ~isnan(y);  ys = y(source);  classes = unique(ys);
H = 1 ./ (1 + exp(-(X * W + b(:)')));
Hs = H(source, :);  Ht = H(~source, :);
Y = double(ys == classes');  I = eye(size(W, 2));

[~, best] = max(Ht * ((Hs' * Hs + I / lambda) \ (Hs' * Y)), [], 2);
yt = classes(best);
for iteration = 1:100
    S = cdma(Hs, Ht);
    for j = classes'
        S = S + cdma(Hs(ys == j, :), Ht(yt == j, :));
    end
    B1 = (Hs' * Hs + I / lambda + alpha * S) \ (Hs' * Y);      % equation (11)
    P = B1 * B1';
    A = [Hs * P; sqrt(gamma) * (I - P)];
    T = [Y; zeros(size(B1))];
    B2 = (A' * A + I / delta) \ (A' * T);                      % equation (17)
    F = H * (B1 + B2);
    [~, best] = max(F, [], 2);
    labels = classes(best);
    if isequal(labels(~source), yt)
        break
    end
    yt = labels(~source);
end
squared = @(E) sum(E(:).^2);
first = squared(Hs * B1 - Y) + squared(B1) / lambda + alpha * trace(B1' * S * B1);
objective = [first, squared(A * B2 - T) + squared(B2) / delta];
end

function S = cdma(Hs, Ht)
% The scatter of each domain's rows about the other domain's mean.
if isempty(Ht)
    E = Hs - mean(Hs, 1);
else
    E = [Hs - mean(Ht, 1); Ht - mean(Hs, 1)];
end
S = E' * E;
end
