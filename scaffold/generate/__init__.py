"""The commands that change a tree, each as a function that returns a plan."""
