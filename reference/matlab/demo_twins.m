% Label 60 wines by each of the five methods, with the settings of as_printed().
% Every other wine is the source and has a label. The rest are the target, which we shift.
setup_octave;
[truth, X] = libsvmread(fullfile(fileparts(mfilename('fullpath')), 'examples', 'wine.txt'));
truth = truth(1:3:end);  X = zscore(full(X(1:3:end, :)));
source = mod(1:60, 2)' == 1;
X(~source, :) = X(~source, :) + 0.3;
y = truth;  y(~source) = NaN;

report = @(name, labels) fprintf('%-18s %5.1f%% of the target is right\n', ...
                                 name, 100 * mean(labels(~source) == truth(~source)));
report('Space adjustment', space_adjustment(X, y, source, sum(source) / 3 / 2, 1));
report('DAESVM', daesvm(X, y, 30, 0.1, 0.001, 5, 3, 0.05));
report('JTELM', jtelm(X, y, 2 * rand(13, 1000) - 1, rand(1, 1000), 0.1, 0.03, 1, 0.01));
report('Manifold MKL', manifold_mkl(X, y, 2, 10, 1, 10 / 60, 7, 1e-3));
report('pin-TSVM', pin_tsvm(X, y, 1, 0.1, 0.5, 0.5));
