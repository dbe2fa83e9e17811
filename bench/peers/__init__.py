"""The PyTorch peers. `python -m peers` times one rank of one of them."""
