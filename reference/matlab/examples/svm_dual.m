[y, X] = libsvmread('wine.txt');
X = zscore(full(X));
y = 2 * (y == 2) - 1;
n = numel(y);  C = 1;
H = (y * y') .* (X * X') + 1e-6 * eye(n);
options = optimset('Display', 'off', 'MaxIter', 1000);
[alpha, fval, flag, ~, lambda] = quadprog(H, -ones(n, 1), [], [], y', 0, ...
    zeros(n, 1), C * ones(n, 1), zeros(n, 1), options);
w = X' * (alpha .* y);
b = lambda.eqlin;
solved = [flag, fval, norm(w), b, sum(alpha > 1e-5), mean(sign(X * w + b) == y)]
