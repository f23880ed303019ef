function [labels, objective, F] = daesvm(X, y, m, C1, C2, lambda, n_top, tol)
% Domain adaptation exemplar SVMs (He et al. 2018), Algorithms 1 and 2.
% The rows of X are samples, and y is NaN on the target.
% Each source row is an exemplar, and has an objective of its own.
S = find(~isnan(y));  T = find(isnan(y));  t = numel(T);  classes = unique(y(S));
kernel = exp(-squared_distances(X) / (4 * sum(var(X, 1))));
centred = kernel - mean(kernel, 1);
spectrum = sort(eig(centred' * centred), 'descend');
mu = spectrum(m);

% An SVM on the source gives the target its pseudo-labels.
[Y, decide] = one_against_rest(y(S));
votes = zeros(t, size(Y, 2));
for c = 1:size(Y, 2)
    [a, b] = kernel_svm(kernel(S, S), Y(:, c), '-c 1 -e 1e-8');
    votes(:, c) = kernel(T, S) * a + b;
end
pseudo = decide(votes);

least = 0.01 * min(C1, 1);  % a smaller spread of the outputs is not magnified
options = sprintf('-c 1 -w1 %.17g -w-1 %.17g -e %.17g', C1, C2, 1e-6 * least);
probability = zeros(size(X, 1), numel(S));  objective = zeros(numel(S), 1);
for e = 1:numel(S)
    negatives = S(y(S) ~= y(S(e)));  k = numel(negatives);
    R = [S(e); negatives; T];  n = numel(R);
    signs = [1; -ones(k, 1); 2 * (pseudo == y(S(e))) - 1];
    v = [1; ones(k, 1) / k; -2 * ones(t, 1) / t];                     % equation (7)
    K = kernel(R, R);  HK = K - mean(K, 1);  Kv = K * v;
    a = zeros(n, 1);  f = zeros(n, 1);
    for iteration = 1:50
        g = K * a;
        A = mu * eye(n) + lambda * (Kv * Kv') + (g * g') / 2;
        [V, values] = eig(HK' * HK, A);                               % problem (14)
        [~, order] = sort(diag(values), 'descend');
        M = V(:, order(1:m)) ./ sqrt(sum((HK * V(:, order(1:m))).^2, 1));
        Z = sqrt(n / m) * kernel(:, R) * M;
        K_tilde = Z(R, :) * Z(R, :)';
        [a, b] = kernel_svm(K_tilde, signs, options);                 % problem (2)
        previous = f;  f = K_tilde * a + b;
        if std(f - previous, 1) <= tol * max(std(f, 1), least)
            break
        end
    end
    objective(e) = a' * K_tilde * a / 2 - sum(abs(a)) ...             % problem (12)
        + n / m * (lambda * norm(M' * Kv)^2 + mu * norm(M, 'fro')^2);
    outputs = Z * (Z(R, :)' * a) + b;
    logit = (outputs - mean(outputs)) / max(std(outputs, 1), least);
    probability(:, e) = 1 ./ (1 + exp(-logit));
end

% A class scores the sum of its most confident exemplars.
F = zeros(size(X, 1), numel(classes));
for c = 1:numel(classes)
    ranked = sort(probability(:, y(S) == classes(c)), 2, 'descend');
    F(:, c) = sum(ranked(:, 1:min(n_top, end)), 2);
end
[~, best] = max(F, [], 2);
labels = classes(best);
end
