function [labels, objective, F, d] = manifold_mkl(X, y, p, C, r_A, r_I, k, tol)
% Manifold-regularised p-norm multiple kernel learning (Yang 2025), Algorithm 1.
% The rows of X are samples, and y is NaN where a row has no label.
n = size(X, 1);  I = eye(n);  J = I(~isnan(y), :);
[Y, decide] = one_against_rest(y(~isnan(y)));

% Four Gaussian kernels and a linear one.
D2 = squared_distances(X);  D = sqrt(D2);
sigma = mean(D(~I));
linear = (X - mean(X, 1)) * (X - mean(X, 1))';
gaussians = exp(-D2 ./ (sigma^2 * cat(3, 1/16, 1/4, 1, 4)));
kernels = cat(3, gaussians, linear / mean(diag(linear)));

% The Laplacian of the graph that links each row to its k nearest.
[~, order] = sort(D + diag(Inf(n, 1)), 2);
linked = full(sparse(repmat((1:n)', 1, k), order(:, 1:k), 1, n, n));
h = mean(D(linked > 0));                      % over each row's own k links
W = (linked | linked') .* exp(-D2 / (2 * h^2));
L = diag(sum(W, 2)) - W;

M = size(kernels, 3);  next = ones(M, 1) / M;
signed = zeros(size(Y));  b = zeros(1, size(Y, 2));  norms = zeros(M, 1);
options = sprintf('-c %.17g -e 1e-8', C);
for iteration = 1:500
    d = next;
    K = sum(kernels .* reshape(d, 1, 1, M), 3);
    G = (r_A * I + r_I * L * K) \ J';
    Q = J * K * G;
    for c = 1:size(Y, 2)                                              % problem (24)
        [signed(:, c), b(c)] = kernel_svm((Q + Q') / 2, Y(:, c), options);
    end
    a = G * signed;
    for m = 1:M
        norms(m) = d(m) * sqrt(trace(a' * kernels(:, :, m) * a));
    end
    % Theorem 2 gives the kernels' next weights.
    next = norms.^(2 / (p + 1)) / sum(norms.^(2 * p / (p + 1)))^(1 / p);
    if norm(next - d) <= tol
        break
    end
end
F = K * a + b;
hinge = max(0, 1 - Y .* (J * F));
objective = C * sum(hinge(:)) + r_A / 2 * trace(a' * K * a) ...
    + r_I / 2 * trace(F' * L * F);
labels = decide(F);
end
