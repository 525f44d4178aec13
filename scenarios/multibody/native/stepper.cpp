#include "stepper.h"

#include "direct_solver.h"

namespace collect {

using namespace chrono;

namespace {

// Adds the kernels' loads where Chrono sums forces. Body accumulators would need a second update of every body.
class BodyLoads : public ChPhysicsItem {
  public:
    BodyLoads(std::vector<ChBody*> bodies, const double* loads) : bodies_(std::move(bodies)), loads_(loads) {}
    BodyLoads* Clone() const override { return new BodyLoads(*this); }

    void IntLoadResidual_F(const unsigned int, ChVectorDynamic<>& residual, const double factor) override {
        const double* load = loads_;
        for (auto* body : bodies_) {
            if (body->IsActive()) {
                const Eigen::Map<const Eigen::Vector3d> force(load), torque(load + 3);
                residual.segment<3>(body->GetOffset_w()) += factor * force;
                residual.segment<3>(body->GetOffset_w() + 3) += factor * (body->GetRotMat().transpose() * torque);
            }
            load += Stepper::kLoadSize;
        }
    }

  private:
    std::vector<ChBody*> bodies_;
    const double* loads_;
};

double* Put(double* out, const ChVector3d& vector) {
    return std::copy_n(vector.data(), 3, out);
}

}  // namespace

Stepper::Stepper(std::shared_ptr<ChSystem> system,
                 const std::vector<size_t>& bodies,
                 const std::vector<size_t>& shafts,
                 std::vector<std::shared_ptr<ChFunctionSetpoint>> motors,
                 Exchange exchange,
                 double step_s)
    : system_(std::move(system)), motors_(std::move(motors)), exchange_(exchange), step_s_(step_s) {
    for (size_t index : bodies)
        bodies_.push_back(system_->GetBodies().at(index).get());
    for (size_t index : shafts)
        shafts_.push_back(system_->GetShafts().at(index).get());
    system_->AddOtherPhysicsItem(std::make_shared<BodyLoads>(bodies_, exchange_.body_loads));
}

void Stepper::UseDirectSolver(int base) {
    auto* variables = base < 0 ? nullptr : dynamic_cast<ChVariablesBody*>(&system_->GetBodies().at(base)->Variables());
    system_->SetSolver(std::make_shared<DirectSolver>(variables));
}

void Stepper::Step() {
    for (size_t k = 0; k < shafts_.size(); ++k)
        shafts_[k]->SetAppliedLoad(exchange_.shaft_torques[k]);
    const double* target = exchange_.motor_targets;
    for (auto& motor : motors_) {
        motor->SetSetpointAndDerivatives(target[0], target[1], 0);
        target += kTargetSize;
    }
    // Before each step Chrono counts and lists its unknowns anew. Without contacts they never change.
    if (system_->GetNumSteps() == 0 || system_->GetCollisionSystem())
        system_->DoStepDynamics(step_s_);
    else
        system_->GetTimestepper()->Advance(step_s_);
    Read();
}

void Stepper::Read() {
    double* out = exchange_.body_states;
    for (auto* body : bodies_) {
        out = Put(out, body->GetPos());
        out = std::copy_n(body->GetRot().data(), 4, out);
        out = Put(out, body->GetPosDt());
        out = Put(out, body->GetAngVelParent());
        out = Put(out, body->GetPosDt2());
    }
    for (size_t k = 0; k < shafts_.size(); ++k)
        exchange_.shaft_speeds[k] = shafts_[k]->GetPosDt();
}

}  // namespace collect
