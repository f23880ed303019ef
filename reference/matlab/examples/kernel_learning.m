[y, X] = libsvmread('wine.txt');
X = zscore(full(X(1:6:end, :)));
y = 2 * (y(1:6:end) == 2) - 1;
n = numel(y);  C = 1;
D = sum(X.^2, 2) + sum(X.^2, 2)' - 2 * X * X';
K1 = X * X' / 13;  K2 = exp(-D / 10);  K3 = exp(-D / 2);
mu = sdpvar(3, 1);  t = sdpvar(1);  b = sdpvar(1);
nu = sdpvar(n, 1);  delta = sdpvar(n, 1);
K = mu(1) * K1 + mu(2) * K2 + mu(3) * K3;
v = 1 + nu - delta + b * y;
M = [(y * y') .* K, v; v', t - 2 * C * sum(delta)];
F = [M >= 0, trace(K) == n, mu >= 0, nu >= 0, delta >= 0];
sol = optimize(F, t, sdpsettings('solver', 'sedumi', 'verbose', 0));
learned = [value(t), value(mu)', dual(F(2))]
