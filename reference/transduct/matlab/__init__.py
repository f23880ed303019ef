"""The tools that the papers' MATLAB code calls, with MATLAB's arguments and conventions."""

from transduct._lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "libsvm": ["svmtrain", "svmpredict", "SVMModel"],
        "libsvm_format": ["libsvmread", "libsvmwrite"],
        "listings": ["listing", "MATLAB_FILES"],
        "optim": ["quadprog", "optimoptions", "optimset"],
        "random": ["rand", "randperm"],
        "stats": ["zscore", "normr"],
        "yalmip": ["sdpvar", "optimize", "sdpsettings", "value", "dual", "trace"],
    },
)
