"""The methods that the five papers compare with."""

from transduct._lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "svm": ["SVM"],
        "supervised": ["NearestNeighbor"],
        "manifold": ["LapSVM", "LapRLS"],
        "harmonic": ["HarmonicFunction"],
        "transfer_components": ["TCA", "JDA", "TJM"],
        "subspaces": ["GFK", "SubspaceAlignment", "CORAL"],
        "adaptation_regularization": ["ARRLS", "MEDA"],
        "reweighting": ["KMM", "KLIEP"],
        "transductive": ["TSVM", "RampTSVM"],
        "low_density": ["LDS"],
        "online_mkl": ["GMKL"],
        "elm": ["ELM", "SSELM"],
        "transfer_elm": ["DAELM", "AELM", "TELMOWA", "CdELM"],
        "exemplar": ["ExemplarSVM", "LRESVM"],
        "landmarks": ["LSSA"],
        "mmde": ["MMDE"],
        "adaptive_svm": ["ASVM", "CDSVM"],
        "active": ["ATDK"],
        "geodesic_sampling": ["SGF"],
        "metric_learning": ["SymML", "AsymML"],
        "cluster_matching": ["MICBCPSD"],
        "domain_regularization": ["DDR"],
        "networks": ["DLID", "DDC"],
    },
)
