function [x, y] = solve_sdp(A, b, c, cone)
% Minimise c'x with Ax = b and x in the cone, and maximise b'y with c - A'y in the cone.
% This is SeDuMi's form. Where SeDuMi is not installed, SDPA solves it.
if exist('sedumi', 'file')
    [x, y] = sedumi(A, b, c, cone, struct('fid', 0));
else
    option = struct('print', '', 'epsilonStar', 1e-9, 'NumThreads', 1, ...
                    'lambdaStar', 1e3 * max(abs(b)), 'lowerBound', -Inf, 'upperBound', Inf);
    evalc('[x, y] = sedumiwrap(sparse(A), b, c, cone, [], option);');
end
if norm(A * x - b) > 1e-5 * norm(b) || abs(c' * x - b' * y) > 1e-5 * abs(c)' * abs(x)
    error('The semidefinite programme was not solved.');
end
end
