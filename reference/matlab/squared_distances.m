function D2 = squared_distances(X)
% The squared distance between each two rows of X.
D2 = sum((permute(X, [1 3 2]) - permute(X, [3 1 2])).^2, 3);
end
