#pragma once

#include <vector>

namespace collect {

// A small symmetric matrix of fixed sparsity, solved by L D L' without pivoting.
//
// Analyze() works out every index that a factorisation touches, so Solve() is arithmetic only. At this size general
// sparse solvers spend most of their time finding those indices again.
class SparseLdlt {
  public:
    struct Entry {
        int row, column;
    };

    // Orders the first `free` unknowns for little fill, and keeps the others last.
    // Returns each entry's place in Values(). An entry stands for its mirror image too.
    std::vector<int> Analyze(int size, int free, const std::vector<Entry>& entries);

    void Clear();
    double* Values() { return values_.data(); }

    // Replaces the right-hand side with the solution, and the matrix with its factors. A singular one gives NaN.
    void Solve(std::vector<double>& x);

  private:
    // Neighbouring columns with the same rows below them, such as one joint's, are eliminated together.
    // The panel is stored row by row, `width` values each: first its own rows, then those below.
    struct Panel {
        int width, below, first_value, first_unknown, first_target;
    };
    static constexpr int kWidest = 6;

    template <int Width>
    void Eliminate(const Panel& panel, double* x);
    template <int Width>
    void Substitute(const Panel& panel, double* x) const;

    std::vector<Panel> panels_;
    std::vector<int> unknowns_;  // of each panel's rows
    std::vector<int> targets_;   // the value that each pair of a panel's lower rows updates
    std::vector<double> values_;
};

}  // namespace collect
