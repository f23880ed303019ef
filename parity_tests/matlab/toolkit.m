% Make the calls that test_call_forms.py makes in Python, and run the worked examples.
[y, X] = libsvmread('wine.txt');
out.read = struct('size', size(X), 'labels', sum(y), 'sums', full(sum(X)));
libsvmwrite(scratch, [1; -2.5; 3], sparse([0.5 0 2; 0 0 0; 0 -1e-3 0]));
out.written = fileread(scratch);

X = zscore(full(X));
for name = fieldnames(svm_options)'
    options = svm_options.(name{1});
    target = y;
    if any(options(4) == '34')
        target = X(:, 1) + X(:, 7).^2;
    end
    model = svmtrain(target(1:2:end), X(1:2:end, :), [options ' -q']);
    found = rmfield(model, 'SVs');
    b = sprintf('-q -b %d', ~isempty(strfind(options, '-b 1')));
    [found.label, found.accuracy, found.decision] = svmpredict(target(2:8:end), X(2:8:end, :), model, b);
    found.cross_validated = svmtrain(target, X, [options ' -q -v 4']);
    out.(name{1}) = found;
end

H = [2 1 0; 1 3 1; 0 1 4];  f = [-4; 1; -6];  A = [1 1 1; -1 2 0];  b = [2; 1];
o = zeros(3, 1);  e = ones(3, 1);
out.quadprog.started = quadprog(H, f, A, b, [], [], o, e, e / 3, optimset('MaxIter', 100));
out.quadprog.without_f = quadprog(H, [], [], [], e', 1);
out.quadprog.without_H = glpk(f, A, b, -e, 2 * e, 'UU');  % Octave's quadprog needs a definite H

M = [1 2 4; 3 9 4];
out.zscore = struct('row', zscore([1 2 3]), 'rows', zscore(M, 0, 2), 'columns', zscore(M, 1, 1), ...
                    'empty_flag', zscore(M, [], 2), 'one_row', zscore([1 2 3], 0, 1));

grid_search;
svm_dual;
kernel_learning_sedumi;
out.examples = struct('grid_search', searched, 'svm_dual', solved, 'kernel_learning_sedumi', learned);
