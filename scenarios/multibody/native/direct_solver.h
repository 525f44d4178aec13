#pragma once

#include <vector>

#include <chrono/solver/ChSolver.h>
#include <chrono/solver/ChSystemDescriptor.h>
#include <chrono/solver/ChVariablesBody.h>

#include "sparse_ldlt.h"

namespace collect {

// An exact solver for rigid bodies and shafts under equality constraints, which reuses its symbolic work.
//
// It factors the constraints' Schur complement. A floating base would make that matrix dense, because most joints
// end on it. So the base's velocity v stays an unknown beside the multipliers l, and is eliminated last:
//
//     | J M^-1 J'   Jb | | l |   | -b - J M^-1 f |
//     | Jb'        -Mb | | v | = | -fb           |
class DirectSolver : public chrono::ChSolver {
  public:
    // `base` may be null.
    explicit DirectSolver(chrono::ChVariablesBody* base) : base_(base) {}

    bool IsIterative() const override { return false; }
    bool IsDirect() const override { return true; }
    bool SolveRequiresMatrix() const override { return true; }
    double Solve(chrono::ChSystemDescriptor& descriptor) override;

  private:
    // One constraint's Jacobian entries on one body or shaft. Chrono owns and refreshes them.
    struct Term {
        int row;
        const double* jacobian;
    };
    struct Part {
        chrono::ChVariables* variables;
        std::vector<Term> terms;
    };

    void Analyze(chrono::ChSystemDescriptor& descriptor);
    const int* AddBody(const Part& body, const int* slot);
    const int* AddShaft(const Part& shaft, const int* slot);
    const int* AddBase(const int* slot);
    void UpdateVelocities();

    chrono::ChVariablesBody* base_;
    std::vector<chrono::ChConstraint*> analyzed_constraints_;
    std::vector<chrono::ChVariables*> analyzed_variables_;
    std::vector<chrono::ChConstraint*> rows_;
    std::vector<Part> bodies_, shafts_;
    std::vector<Term> base_terms_;
    SparseLdlt matrix_;
    std::vector<int> slots_;  // where each product goes in `matrix_`, in the order that the Add methods make them
    std::vector<double> unknowns_;
};

}  // namespace collect
