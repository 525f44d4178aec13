#include "stepper.h"

#include <chrono/fea/ChMesh.h>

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

std::vector<fea::ChNodeFEAxyz*> NodesOf(const ChSystem& system) {
    std::vector<fea::ChNodeFEAxyz*> nodes;
    for (const auto& mesh : system.GetMeshes())
        for (const auto& node : mesh->GetNodes())
            nodes.push_back(&dynamic_cast<fea::ChNodeFEAxyz&>(*node));
    return nodes;
}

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
    nodes_ = NodesOf(*system_);
    system_->AddOtherPhysicsItem(std::make_shared<BodyLoads>(bodies_, exchange_.body_loads));
}

void Stepper::UseDirectSolver(int base) {
    auto* variables = base < 0 ? nullptr : dynamic_cast<ChVariablesBody*>(&system_->GetBodies().at(base)->Variables());
    system_->SetSolver(std::make_shared<DirectSolver>(variables));
}

void Stepper::Step() {
    for (size_t k = 0; k < shafts_.size(); ++k)
        shafts_[k]->SetAppliedLoad(exchange_.shaft_torques[k]);
    const double* force = exchange_.node_forces;
    for (auto* node : nodes_) {
        node->SetForce({force[0], force[1], force[2]});
        force += 3;
    }
    const double* target = exchange_.motor_targets;
    for (auto& motor : motors_) {
        motor->SetSetpointAndDerivatives(target[0], target[1], 0);
        target += kTargetSize;
    }
    if (!has_stepped_)
        system_->ForceUpdate();
    // Before each step Chrono counts and lists its unknowns anew. Without contacts they never change.
    if (!has_stepped_ || system_->GetCollisionSystem())
        system_->DoStepDynamics(step_s_);
    else
        system_->GetTimestepper()->Advance(step_s_);
    has_stepped_ = true;
    Read();
}

Motion Stepper::Save() const {
    Motion motion{std::vector<double>(system_->GetBodies().size() * kMotionSize), {}, {}, {}, has_stepped_};
    motion.nodes.assign(exchange_.node_states, exchange_.node_states + nodes_.size() * kNodeSize);
    double* out = motion.bodies.data();
    for (const auto& body : system_->GetBodies()) {
        out = std::copy_n(body->GetRot().data(), 4, Put(out, body->GetPos()));
        out = std::copy_n(body->GetRotDt().data(), 4, Put(out, body->GetPosDt()));
        out = Put(out, body->GetPosDt2());
    }
    for (const auto& shaft : system_->GetShafts())
        motion.shaft_speeds.push_back(shaft->GetPosDt());
    for (const auto& motor : motors_)
        motion.motor_angles.push_back(motor->GetSetpoint());
    return motion;
}

void Stepper::Restore(const Motion& motion) {
    const auto& shafts = system_->GetShafts();
    if (motion.bodies.size() != system_->GetBodies().size() * kMotionSize ||
        motion.shaft_speeds.size() != shafts.size() || motion.motor_angles.size() != motors_.size() ||
        motion.nodes.size() != nodes_.size() * kNodeSize)
        throw std::invalid_argument("this motion is of another model");
    if (motion.has_stepped && system_->GetNumSteps() == 0)
        Step();  // only for the lists that a first step makes
    const double* in = motion.bodies.data();
    for (const auto& body : system_->GetBodies()) {
        body->SetCoordsys(ChVector3d(in[0], in[1], in[2]), ChQuaterniond(in[3], in[4], in[5], in[6]));
        body->SetPosDt({in[7], in[8], in[9]});
        body->SetRotDt({in[10], in[11], in[12], in[13]});
        body->SetPosDt2({in[14], in[15], in[16]});
        in += kMotionSize;
    }
    for (size_t k = 0; k < shafts.size(); ++k)
        shafts[k]->SetPosDt(motion.shaft_speeds[k]);
    for (size_t k = 0; k < motors_.size(); ++k)
        motors_[k]->SetSetpointAndDerivatives(motion.motor_angles[k], 0, 0);
    in = motion.nodes.data();
    for (auto* node : nodes_) {
        node->SetPos({in[0], in[1], in[2]});
        node->SetPosDt({in[3], in[4], in[5]});
        in += kNodeSize;
    }
    system_->Update(UpdateFlags::UPDATE_ALL & ~UpdateFlags::VISUAL_ASSETS);
    has_stepped_ = motion.has_stepped;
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
    out = exchange_.node_states;
    for (auto* node : nodes_)
        out = Put(Put(out, node->GetPos()), node->GetPosDt());
}

}  // namespace collect
