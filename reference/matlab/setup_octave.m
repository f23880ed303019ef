function setup_octave()
% Load svmtrain, quadprog and SDPA from Debian's packages. In MATLAB this does nothing.
if exist('OCTAVE_VERSION', 'builtin')
    warning('off', 'Octave:shadowed-function');
    pkg('load', 'statistics', 'optim');
    addpath('/usr/share/sdpa/mex', '/usr/lib/sdpa/mex');
end
end
