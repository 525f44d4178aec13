#include "contacts.h"

namespace collect {

using namespace chrono;

namespace {

class Reader : public ChContactContainer::ReportContactCallback {
  public:
    std::vector<double> rows;

    bool OnReportContact(const ChVector3d& on_a,
                         const ChVector3d& on_b,
                         const ChMatrix33<>& plane,
                         double gap,
                         double,
                         const ChVector3d& force,
                         const ChVector3d&,
                         ChContactable* a,
                         ChContactable* b,
                         int) override {
        rows.insert(rows.end(), {double(a->GetPhysicsItem()->GetTag()), double(b->GetPhysicsItem()->GetTag()), gap});
        const ChVector3d velocity = b->GetContactPointSpeed(on_b) - a->GetContactPointSpeed(on_a);
        for (const ChVector3d& vector : {(on_a + on_b) / 2, plane.GetAxisX(), plane * force, velocity})
            rows.insert(rows.end(), vector.data(), vector.data() + 3);
        return true;
    }
};

}  // namespace

std::vector<double> ReadContacts(ChSystem& system) {
    auto reader = std::make_shared<Reader>();
    system.GetContactContainer()->ReportAllContacts(reader);
    return std::move(reader->rows);
}

}  // namespace collect
