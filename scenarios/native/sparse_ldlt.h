#pragma once

#include <limits>
#include <vector>

#include <Eigen/Sparse>

namespace collect {

// A symmetric matrix of fixed sparsity, solved by L D L' without pivoting.
class SparseLdlt {
  public:
    struct Entry {
        int row, column;
    };

    // Orders the first `free` unknowns for little fill and keeps the others last. Returns each entry's place in Values().
    std::vector<int> Analyze(int size, int free, const std::vector<Entry>& entries) {
        std::vector<Eigen::Triplet<double>> triplets;
        for (auto [row, column] : entries)
            if (row < free && column < free)
                triplets.emplace_back(row, column, 1);
        Eigen::SparseMatrix<double> graph(free, free);
        graph.setFromTriplets(triplets.begin(), triplets.end());
        Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int> order;
        Eigen::AMDOrdering<int>()(graph, order);
        place_.resize(size);
        for (int k = 0; k < size; ++k)
            place_[k < free ? order.indices()[k] : k] = k;

        triplets.clear();
        for (auto [row, column] : entries)
            triplets.emplace_back(std::min(place_[row], place_[column]), std::max(place_[row], place_[column]), 1);
        matrix_.resize(size, size);
        matrix_.setFromTriplets(triplets.begin(), triplets.end());
        std::vector<int> slots;
        for (auto& t : triplets)
            slots.push_back(&matrix_.coeffRef(t.row(), t.col()) - matrix_.valuePtr());
        factor_.analyzePattern(matrix_);
        work_.resize(size);
        return slots;
    }

    void Clear() { matrix_.coeffs().setZero(); }
    double* Values() { return matrix_.valuePtr(); }

    void Solve(std::vector<double>& x) {
        factor_.factorize(matrix_);
        for (size_t k = 0; k < x.size(); ++k)
            work_[place_[k]] = x[k];
        work_ = factor_.solve(work_);
        for (size_t k = 0; k < x.size(); ++k)
            x[k] = work_[place_[k]];
    }

  private:
    std::vector<int> place_;
    Eigen::SparseMatrix<double> matrix_;
    Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>, Eigen::Upper, Eigen::NaturalOrdering<int>> factor_;
    Eigen::VectorXd work_;
};

}  // namespace collect
