[y, X] = libsvmread('wine.txt');
X = zscore(full(X));
train = 1:2:178;  test = 2:2:178;
D = sum(X.^2, 2) + sum(X.^2, 2)' - 2 * X * X';
best = 0;
for log2g = -9:2:-1
    K = exp(-2^log2g * D);
    for log2c = -3:2:3
        cmd = sprintf('-t 4 -v 5 -q -c %g', 2^log2c);
        cv = svmtrain(y(train), [(1:89)', K(train, train)], cmd);
        if cv > best
            best = cv;  c = 2^log2c;  g = 2^log2g;
        end
    end
end
K = exp(-g * D);
model = svmtrain(y(train), [(1:89)', K(train, train)], sprintf('-t 4 -q -c %g', c));
[label, acc, dec] = svmpredict(y(test), [(1:89)', K(test, train)], model, '-q');
searched = [best, c, g, model.totalSV, acc(1)]
