"""pin-TSVM (Singla, Ghosh and Shukla 2021)."""
