#pragma once

#include <exception>
#include <memory>
#include <vector>

#include <chrono/fea/ChNodeFEAxyz.h>
#include <chrono/functions/ChFunctionSetpoint.h>
#include <chrono/physics/ChSystem.h>

namespace collect {

// Memory that Python's kernels share with the stepper. scenarios/multibody/exchange.py describes the layout.
struct Exchange {
    double* body_states;
    const double* body_loads;
    double* shaft_speeds;
    const double* shaft_torques;
    const double* motor_targets;
    double* node_states;
    const double* node_forces;
};

// What `Motion` in scenarios/multibody/chrono_stepper.py describes.
struct Motion {
    std::vector<double> bodies, shaft_speeds, motor_angles, nodes;
    bool has_stepped;
};

// Those of all its meshes, in order.
std::vector<chrono::fea::ChNodeFEAxyz*> NodesOf(const chrono::ChSystem& system);

// Applies all loads, lets Chrono take one step, and reads all states back, in one call.
// No part or joint may be added, removed or switched off after the first step.
class Stepper {
  public:
    static constexpr int kStateSize = 16, kLoadSize = 6, kTargetSize = 2, kMotionSize = 17, kNodeSize = 6;

    Stepper(std::shared_ptr<chrono::ChSystem> system,
            const std::vector<size_t>& bodies,
            const std::vector<size_t>& shafts,
            std::vector<std::shared_ptr<chrono::ChFunctionSetpoint>> motors,
            Exchange exchange,
            double step_s);

    // `base` is the body that most joints end on, or negative if there is none.
    void UseDirectSolver(int base);
    void Step();
    void Read();
    Motion Save() const;
    void Restore(const Motion& motion);

    std::exception_ptr failure;  // of the last step that a kernel asked for

  private:
    std::shared_ptr<chrono::ChSystem> system_;
    std::vector<chrono::ChBody*> bodies_;
    std::vector<chrono::ChShaft*> shafts_;
    std::vector<chrono::fea::ChNodeFEAxyz*> nodes_;
    std::vector<std::shared_ptr<chrono::ChFunctionSetpoint>> motors_;
    Exchange exchange_;
    double step_s_;
    bool has_stepped_ = false;
};

}  // namespace collect
