"""Reading, aligning, comparing and plotting flight logs."""
