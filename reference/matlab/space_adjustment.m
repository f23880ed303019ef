function [labels, objective, Z] = space_adjustment(X, y, source, beta, cost)
% Space adjustment (Azimifar et al.): problem (13), repaired to have a solution.
% The rows of X are distinct samples, and y is NaN where a row has no label.
% source is a logical column. beta is the paper's own, and cost is the SVM's.
[n, d] = size(X);  I = eye(n);  D2 = squared_distances(X);
v = source / sum(source) - ~source / sum(~source);                    % equation (4)
omega = double(y == y');                                              % equation (9)
M = v * v' + diag(sum(omega, 2)) - omega - beta * I;

% Row e of E is +1 and -1 at the ends of link e of the minimum spanning tree.
E = zeros(n - 1, n);  d2 = zeros(n - 1, 1);  joined = (1:n)' == 1;
for e = 1:n - 1
    leaving = D2;
    leaving(~(joined & ~joined')) = Inf;
    [d2(e), shortest] = min(leaving(:));
    [i, j] = ind2sub([n, n], shortest);
    E(e, [i, j]) = [1, -1];  joined(j) = true;
end

% In YALMIP:
%     C = sdpvar(n);
%     F = [C >= 0, C * ones(n, 1) == 0, diag(E * C * E') == d2];
%     optimize(F, trace(C * M));
% In SeDuMi's form the unknown is G = E * C * E', which determines a centred C.
B = pinv(E);  Q = B' * M * B;
A = sparse(1:n - 1, 1:n:(n - 1)^2, 1);
G = solve_sdp(A, d2, reshape(Q + Q', [], 1) / 2, struct('s', n - 1));
C = B * reshape(full(G), n - 1, n - 1) * B';
objective = trace(C * M);

% The principal components of C, and a Gaussian SVM on the labelled rows.
[V, values] = eig((C + C') / 2);
[values, order] = sort(diag(values), 'descend');
kept = 1:min(d, n);
Z = V(:, order(kept)) .* sqrt(max(values(kept), 0))';
known = ~isnan(y);
options = sprintf('-q -c %.17g -g %.17g -e 1e-8', cost, 1 / sum(var(Z, 1)));
model = svmtrain(y(known), Z(known, :), options);
[~, ~, margins] = svmpredict(zeros(n, 1), Z, model, '-q');

% Each pair of classes casts a vote, and the summed margins break a tie.
pairs = nchoosek(1:model.nr_class, 2);
sides = (pairs(:, 1) == 1:model.nr_class) - (pairs(:, 2) == 1:model.nr_class);
[~, best] = max(sign(margins) * sides + tanh(margins * sides) / 2, [], 2);
labels = model.Label(best);
end
