function [a, b] = kernel_svm(K, y, options)
% Call svmtrain on the kernel matrix K and the signs y. The classifier is f = K * a + b.
model = svmtrain(y, [(1:numel(y))', K], ['-q -t 4 ' options]);
a = zeros(size(y));
a(model.sv_indices) = model.Label(1) * model.sv_coef;
b = -model.Label(1) * model.rho;
end
