function [Y, decide] = one_against_rest(y)
% Y has a column of +1 and -1 for each class, or one column if there are two classes.
% decide(F) turns scores with the same columns back into labels.
classes = unique(y);
Y = 2 * (y == classes') - 1;
if numel(classes) == 2
    Y = Y(:, 2);
    decide = @(F) classes(1 + (F > 0));
else
    decide = @(F) classes(largest(F));
end
end

function column = largest(F)
[~, column] = max(F, [], 2);
end
