# In a cluster that another tool owns, guest.sh stands in place of this part.
may_start() { :; }
may_apply_crds() { :; }
