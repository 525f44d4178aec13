"""Speed, memory and fidelity figures. Run each from the checkout:  ./run python -m benchmarks.speed"""
