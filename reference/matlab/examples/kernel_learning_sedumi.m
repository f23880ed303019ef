% The programme of kernel_learning.m in SeDuMi's form, which needs no YALMIP.
[y, X] = libsvmread('wine.txt');
X = zscore(full(X(1:6:end, :)));
y = 2 * (y(1:6:end) == 2) - 1;
n = numel(y);  C = 1;
D = sum(X.^2, 2) + sum(X.^2, 2)' - 2 * X * X';
kernels = {X * X' / 13, exp(-D / 10), exp(-D / 2)};

% The unknowns are [mu; nu; delta; b; t]. Column i of M is what unknown i adds to the matrix.
block = @(G, v, corner) reshape([G, v; v', corner], [], 1);
I = eye(n);  O = zeros(n);  o = zeros(n, 1);
M = zeros((n + 1)^2, 2 * n + 5);
for m = 1:3
    M(:, m) = block((y * y') .* kernels{m}, o, 0);
end
for i = 1:n
    M(:, 3 + i) = block(O, I(:, i), 0);
    M(:, 3 + n + i) = block(O, -I(:, i), -2 * C);
end
M(:, end - 1:end) = [block(O, y, 0), block(O, o, 1)];

% The trace is bounded by n. A larger kernel is always better, so the bound is reached.
traces = [cellfun(@trace, kernels), zeros(1, 2 * n + 2)];
At = [traces; -eye(2 * n + 3, 2 * n + 5); -M];
c = [n; zeros(2 * n + 3, 1); block(O, ones(n, 1), 0)];
[duals, z] = solve_sdp(At', [zeros(2 * n + 4, 1); -1], c, struct('l', 2 * n + 4, 's', n + 1));
learned = [z(end), z(1:3)', duals(1)]
