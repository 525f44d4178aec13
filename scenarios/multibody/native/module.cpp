#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono/physics/ChSystemSMC.h>

#include "stepper.h"

namespace py = pybind11;
using collect::Stepper;
using Array = py::array_t<double, py::array::c_style>;

namespace {

// PyChrono is wrapped with SWIG, whose `this` holds the address of a shared pointer and names its type.
template <typename T>
std::shared_ptr<T> Unwrap(py::handle proxy, const std::string& name) {
    const py::object pointer = proxy.attr("this");
    if (py::repr(pointer).cast<std::string>().find("std::shared_ptr< chrono::" + name + " > *") == std::string::npos)
        throw py::type_error("expected a pychrono." + name);
    return *reinterpret_cast<std::shared_ptr<T>*>(py::int_(pointer).cast<std::uintptr_t>());
}

double* Data(const py::object& exchange, const char* field, size_t size) {
    const py::object view = exchange[field];
    if (!Array::check_(view) || static_cast<size_t>(view.cast<Array>().size()) != size)
        throw py::value_error(std::string(field) + " should hold " + std::to_string(size) + " contiguous doubles");
    return view.cast<Array>().mutable_data();
}

Stepper MakeStepper(py::handle proxy,
                    const std::vector<size_t>& bodies,
                    const std::vector<size_t>& shafts,
                    const py::list& motors,
                    const py::object& exchange,
                    double step_s) {
    const auto system = Unwrap<chrono::ChSystemSMC>(proxy, "ChSystemSMC");
    const size_t nodes = collect::NodesOf(*system).size();
    std::vector<std::shared_ptr<chrono::ChFunctionSetpoint>> setpoints;
    for (py::handle motor : motors)
        setpoints.push_back(Unwrap<chrono::ChFunctionSetpoint>(motor, "ChFunctionSetpoint"));
    const collect::Exchange memory{Data(exchange, "body_states", bodies.size() * Stepper::kStateSize),
                                   Data(exchange, "body_loads", bodies.size() * Stepper::kLoadSize),
                                   Data(exchange, "shaft_speeds_radps", shafts.size()),
                                   Data(exchange, "shaft_torques_nm", shafts.size()),
                                   Data(exchange, "motor_targets", setpoints.size() * Stepper::kTargetSize),
                                   Data(exchange, "node_states", nodes * Stepper::kNodeSize),
                                   Data(exchange, "node_forces_n", nodes * 3)};
    return Stepper(system, bodies, shafts, setpoints, memory, step_s);
}

// What kernels call. They cannot pass an exception on, so it is raised in Python once the kernel returns.
int TryStep(Stepper* stepper) {
    try {
        stepper->Step();
        return 0;
    } catch (...) {
        stepper->failure = std::current_exception();
        return 1;
    }
}

py::tuple Save(const Stepper& stepper) {
    const auto [bodies, shafts, motors, nodes, has_stepped] = stepper.Save();
    return py::make_tuple(Array({bodies.size() / Stepper::kMotionSize, size_t{Stepper::kMotionSize}}, bodies.data()),
                          Array(shafts.size(), shafts.data()), Array(motors.size(), motors.data()),
                          Array(nodes.size(), nodes.data()), has_stepped);
}

void Restore(Stepper& stepper,
             const Array& bodies,
             const Array& shafts,
             const Array& motors,
             const Array& nodes,
             bool has_stepped) {
    const auto values = [](const Array& array) { return std::vector(array.data(), array.data() + array.size()); };
    stepper.Restore({values(bodies), values(shafts), values(motors), values(nodes), has_stepped});
}

}  // namespace

PYBIND11_MODULE(_chrono_collect_native, module) {
    py::class_<Stepper>(module, "Stepper")
        .def(py::init(&MakeStepper), py::keep_alive<1, 6>())
        .def("use_direct_solver", &Stepper::UseDirectSolver)
        .def("step", &Stepper::Step)
        .def("entry_point", [](Stepper& stepper) {
            return std::pair(reinterpret_cast<std::intptr_t>(&TryStep), reinterpret_cast<std::intptr_t>(&stepper));
        })
        .def("raise_failure", [](Stepper& stepper) {
            if (stepper.failure)
                std::rethrow_exception(stepper.failure);
        })
        .def("save", &Save)
        .def("restore", &Restore)
        .def("read", &Stepper::Read);
}
