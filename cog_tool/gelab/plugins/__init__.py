"""Files that other trainers load by path. They put this folder on sys.path, so it holds nothing else."""
