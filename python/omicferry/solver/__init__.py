"""The penalised solver that every linear estimator shares. Arrays in, arrays out."""
