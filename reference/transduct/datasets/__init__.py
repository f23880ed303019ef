"""The papers' data sets: bundled with pip, read from ``TRANSDUCT_DATA``, or downloaded."""

from transduct._lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "catalogue": ["DataUnavailable", "locate", "status"],
        "downloads": ["download"],
        "domains": ["load_task"],
        "images": ["load_images"],
        "noise": ["flip_labels"],
        "shifted": ["load_shifted"],
        "sslbook": ["load_sslbook"],
        "tables": ["load_table"],
        "splits": ["hide_labels", "draw_labeled"],
    },
)
