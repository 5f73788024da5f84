package hazard

// ReservationTooSmall follows "Create a managed node group with Capacity Blocks for ML" in EKS's user guide.
var ReservationTooSmall = warning("reservation-needs-room", "EKS starts a group's new machines before it ends the old ones, and a full reservation has no room for them.",
	"Scale the group to zero first, or leave room in the reservation.")
