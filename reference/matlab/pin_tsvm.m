function [labels, objective, F] = pin_tsvm(X, y, C, C_star, tau, s)
% pin-TSVM (Singla, Ghosh and Shukla 2021) in the dual, with the linear kernel.
% The rows of X are samples, and y is NaN where a row has no label.
L = find(~isnan(y));  U = find(isnan(y));  u = numel(U);
[Y, decide] = one_against_rest(y(L));

% The samples: the mean unlabelled row, the labelled rows, and the others twice.
Phi = [mean(X(U, :), 1); X([L; U; U], :)];
K = Phi * Phi';  n = size(K, 1);
cost = [C * ones(size(L)); C_star * ones(2 * u, 1)];
pinball = @(z) (1 + tau) * max(0, 1 - z) - tau * max(0, 1 + s - z) + tau * s;
options = sprintf('-c %.17g -e 1e-8', C);

F = zeros(size(X, 1), size(Y, 2));  objective = 0;
for c = 1:size(Y, 2)
    signs = [Y(:, c); ones(u, 1); -ones(u, 1)];
    zeta = [mean(Y(:, c)); signs];
    [a, b] = kernel_svm(X(L, :) * X(L, :)', Y(:, c), options);
    w = X(L, :)' * a;
    for iteration = 1:5
        z = signs .* (Phi(2:end, :) * w + b);
        beta = tau * cost .* (z < 1 + s);                      % equation (12)
        box = signs .* [-beta, (1 + tau) * cost - beta];
        % Problem (25). The ridge is for Octave, which refuses a singular matrix.
        [a, ~, flag] = quadprog(K + 1e-9 * eye(n), -zeta, [], [], ones(1, n), 0, ...
            [-Inf; min(box, [], 2)], [Inf; max(box, [], 2)], [], ...
            optimset('Display', 'off', 'MaxIter', 100 * n));
        assert(flag == 1, 'quadprog did not solve the dual.');
        w = Phi' * a;
        b = zeta(1) - Phi(1, :) * w;                           % the balance, (4)
    end
    z = signs .* (Phi(2:end, :) * w + b);
    objective = objective + w' * w / 2 + cost' * pinball(z);   % equation (7)
    F(:, c) = X * w + b;
end
labels = decide(F);
end
