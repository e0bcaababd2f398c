"""Neural networks. Only training needs TensorFlow."""
