#include "direct_solver.h"

#include <map>
#include <stdexcept>

#include <chrono/solver/ChConstraintThree.h>
#include <chrono/solver/ChConstraintTwo.h>
#include <chrono/solver/ChVariablesShaft.h>

namespace collect {

using namespace chrono;
using Vector6 = Eigen::Matrix<double, 6, 1>;
using Row6 = Eigen::Map<const Vector6>;

namespace {

std::vector<std::pair<ChVariables*, const double*>> JacobianBlocks(ChConstraint* constraint) {
    if (constraint->GetMode() == ChConstraint::Mode::LOCK) {
        if (auto* c = dynamic_cast<ChConstraintTwo*>(constraint))
            return {{c->GetVariables_a(), c->Get_Cq_a().data()}, {c->GetVariables_b(), c->Get_Cq_b().data()}};
        if (auto* c = dynamic_cast<ChConstraintThree*>(constraint))
            return {{c->GetVariables_a(), c->Get_Cq_a().data()},
                    {c->GetVariables_b(), c->Get_Cq_b().data()},
                    {c->GetVariables_c(), c->Get_Cq_c().data()}};
    }
    throw std::invalid_argument("the direct solver takes equality constraints on two or three parts only");
}

class InverseMass {
  public:
    explicit InverseMass(ChVariables* variables)
        : linear_(1 / static_cast<ChVariablesBody*>(variables)->GetBodyMass()),
          angular_(static_cast<ChVariablesBody*>(variables)->GetBodyInvInertia()) {}

    Vector6 operator*(const Row6& impulse) const {
        const auto turn = [&](int k) {
            return angular_(k, 0) * impulse[3] + angular_(k, 1) * impulse[4] + angular_(k, 2) * impulse[5];
        };
        return {linear_ * impulse[0], linear_ * impulse[1], linear_ * impulse[2], turn(0), turn(1), turn(2)};
    }

  private:
    double linear_;
    Eigen::Matrix3d angular_;
};

double InverseInertia(ChVariables* shaft) {
    return static_cast<ChVariablesShaft*>(shaft)->GetInvInertia();
}

}  // namespace

void DirectSolver::Analyze(ChSystemDescriptor& descriptor) {
    rows_.clear();
    std::map<ChVariables*, std::vector<Term>> terms;
    for (auto* constraint : descriptor.GetConstraints()) {
        if (!constraint->IsActive())
            continue;
        for (auto [variables, jacobian] : JacobianBlocks(constraint))
            terms[variables].push_back({static_cast<int>(rows_.size()), jacobian});
        rows_.push_back(constraint);
    }

    bodies_.clear();
    shafts_.clear();
    for (auto* variables : descriptor.GetVariables()) {
        if (!variables->IsActive() || variables == base_)
            continue;
        if (dynamic_cast<ChVariablesBody*>(variables))
            bodies_.push_back({variables, terms[variables]});
        else if (dynamic_cast<ChVariablesShaft*>(variables))
            shafts_.push_back({variables, terms[variables]});
        else
            throw std::invalid_argument("the direct solver takes rigid bodies and shafts only");
    }

    std::vector<SparseLdlt::Entry> entries;
    const int rows = static_cast<int>(rows_.size());
    for (int row = 0; row < rows; ++row)
        entries.push_back({row, row});
    for (const auto* parts : {&bodies_, &shafts_})
        for (const auto& part : *parts)
            for (size_t i = 0; i < part.terms.size(); ++i)
                for (size_t j = 0; j <= i; ++j)
                    entries.push_back({part.terms[i].row, part.terms[j].row});
    if (base_) {
        base_terms_ = terms[base_];
        for (const auto& term : base_terms_)
            for (int k = 0; k < 6; ++k)
                entries.push_back({term.row, rows + k});
        for (int i = 0; i < 6; ++i)
            for (int j = 0; j <= i; ++j)
                entries.push_back({rows + i, rows + j});
    }
    unknowns_.resize(rows + (base_ ? 6 : 0));
    slots_ = matrix_.Analyze(static_cast<int>(unknowns_.size()), rows, entries);
    analyzed_constraints_ = descriptor.GetConstraints();
    analyzed_variables_ = descriptor.GetVariables();
}

const int* DirectSolver::AddBody(const Part& body, const int* slot) {
    const InverseMass inverse_mass(body.variables);
    const Row6 impulse(body.variables->Force().data());
    double* values = matrix_.Values();
    for (size_t i = 0; i < body.terms.size(); ++i) {
        const Vector6 response = inverse_mass * Row6(body.terms[i].jacobian);
        unknowns_[body.terms[i].row] -= response.dot(impulse);
        for (size_t j = 0; j <= i; ++j)
            values[*slot++] += response.dot(Row6(body.terms[j].jacobian));
    }
    return slot;
}

const int* DirectSolver::AddShaft(const Part& shaft, const int* slot) {
    double* values = matrix_.Values();
    for (size_t i = 0; i < shaft.terms.size(); ++i) {
        const double response = InverseInertia(shaft.variables) * *shaft.terms[i].jacobian;
        unknowns_[shaft.terms[i].row] -= response * shaft.variables->Force()(0);
        for (size_t j = 0; j <= i; ++j)
            values[*slot++] += response * *shaft.terms[j].jacobian;
    }
    return slot;
}

const int* DirectSolver::AddBase(const int* slot) {
    double* values = matrix_.Values();
    for (const auto& term : base_terms_)
        for (int k = 0; k < 6; ++k)
            values[*slot++] += term.jacobian[k];
    Eigen::Matrix<double, 6, 6> mass = base_->GetBodyMass() * Eigen::Matrix<double, 6, 6>::Identity();
    mass.bottomRightCorner<3, 3>() = base_->GetBodyInertia();
    for (int i = 0; i < 6; ++i) {
        unknowns_[rows_.size() + i] = -base_->Force()(i);
        for (int j = 0; j <= i; ++j)
            values[*slot++] -= mass(i, j);
    }
    return slot;
}

void DirectSolver::UpdateVelocities() {
    for (const auto& body : bodies_) {
        Vector6 impulse = Row6(body.variables->Force().data());
        for (const auto& term : body.terms)
            impulse += unknowns_[term.row] * Row6(term.jacobian);
        body.variables->State() = InverseMass(body.variables) * Row6(impulse.data());
    }
    for (const auto& shaft : shafts_) {
        double impulse = shaft.variables->Force()(0);
        for (const auto& term : shaft.terms)
            impulse += unknowns_[term.row] * *term.jacobian;
        shaft.variables->State()(0) = InverseInertia(shaft.variables) * impulse;
    }
    if (base_)
        base_->State() = Row6(&unknowns_[rows_.size()]);
}

double DirectSolver::Solve(ChSystemDescriptor& descriptor) {
    if (descriptor.HasKRMBlocks())
        throw std::invalid_argument("the direct solver takes no stiffness matrices");
    if (descriptor.GetConstraints() != analyzed_constraints_ || descriptor.GetVariables() != analyzed_variables_)
        Analyze(descriptor);

    matrix_.Clear();
    const int* slot = slots_.data();
    for (size_t row = 0; row < rows_.size(); ++row) {
        unknowns_[row] = -rows_[row]->GetRightHandSide();
        matrix_.Values()[*slot++] = rows_[row]->GetComplianceTerm();
    }
    for (const auto& body : bodies_)
        slot = AddBody(body, slot);
    for (const auto& shaft : shafts_)
        slot = AddShaft(shaft, slot);
    if (base_)
        AddBase(slot);

    matrix_.Solve(unknowns_);
    for (size_t row = 0; row < rows_.size(); ++row)
        rows_[row]->SetLagrangeMultiplier(unknowns_[row]);
    UpdateVelocities();
    return 0;
}

}  // namespace collect
