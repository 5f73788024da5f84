package spec

import (
	"cmp"
	"maps"
)

// Over returns a role's machine, given its own settings m and those of `machines`.
// The result may share maps with both, so it is read-only.
func (m Machine) Over(base Machine) Machine {
	// An image belongs to its OS, and an architecture to its instance types.
	if m.OS == "" || m.OS == base.OS {
		m.OS, m.ImageID = base.OS, cmp.Or(m.ImageID, base.ImageID)
	}
	if m.InstanceType == "" && m.InstanceTypes == nil {
		m.InstanceType, m.InstanceTypes = base.InstanceType, base.InstanceTypes
		m.Architecture = cmp.Or(m.Architecture, base.Architecture)
	}
	m.MachineSoftware = m.MachineSoftware.Over(base.MachineSoftware)
	m.RootVolume = m.RootVolume.over(base.RootVolume)
	m.Volumes = MapOver(m.Volumes, base.Volumes)
	m.InstanceStorage = cmp.Or(m.InstanceStorage, base.InstanceStorage)
	m.Tenancy = cmp.Or(m.Tenancy, base.Tenancy)
	m.MetadataHopLimit = cmp.Or(m.MetadataHopLimit, base.MetadataHopLimit)
	m.SignalTimeoutMinutes = cmp.Or(m.SignalTimeoutMinutes, base.SignalTimeoutMinutes)
	m.DrainTimeoutMinutes = cmp.Or(m.DrainTimeoutMinutes, base.DrainTimeoutMinutes)
	m.SecurityGroupIDs = ListOver(m.SecurityGroupIDs, base.SecurityGroupIDs)
	m.Ingress = MapOver(m.Ingress, base.Ingress)
	m.SSH = SSH{
		KeyName:        cmp.Or(m.SSH.KeyName, base.SSH.KeyName),
		AuthorizedKeys: ListOver(m.SSH.AuthorizedKeys, base.SSH.AuthorizedKeys),
		AllowedCIDRs:   ListOver(m.SSH.AllowedCIDRs, base.SSH.AllowedCIDRs),
	}
	m.SessionManager = cmp.Or(m.SessionManager, base.SessionManager)
	m.IAM = m.IAM.over(base.IAM)
	m.Tags = MapOver(m.Tags, base.Tags)
	m.TagAtLaunch = cmp.Or(m.TagAtLaunch, base.TagAtLaunch)
	return m
}

func (v Volume) over(base Volume) Volume {
	v.SizeGiB = cmp.Or(v.SizeGiB, base.SizeGiB)
	if v.Type == "" || v.Type == base.Type {
		v.Type = base.Type
		v.IOPS = cmp.Or(v.IOPS, base.IOPS)
		v.ThroughputMiBps = cmp.Or(v.ThroughputMiBps, base.ThroughputMiBps)
	}
	return v
}

func (m MachineIAM) over(base MachineIAM) MachineIAM {
	if m.InstanceProfileARN == "" && m.RoleARN == "" {
		m.InstanceProfileARN, m.RoleARN = base.InstanceProfileARN, base.RoleARN
	}
	m.ManagedPolicyARNs = ListOver(m.ManagedPolicyARNs, base.ManagedPolicyARNs)
	m.RoleName = cmp.Or(m.RoleName, base.RoleName)
	m.Path = cmp.Or(m.Path, base.Path)
	m.PermissionsBoundaryARN = cmp.Or(m.PermissionsBoundaryARN, base.PermissionsBoundaryARN)
	m.Statements = MapOver(m.Statements, base.Statements)
	return m
}

// ListOver returns own if it was written, even as an empty list, and else base.
func ListOver[T any](own, base []T) []T {
	if own != nil {
		return own
	}
	return base
}

// MapOver merges own over base, by key. The result may be one of the two.
func MapOver[T any](own, base map[string]T) map[string]T {
	if len(own) == 0 {
		return base
	}
	if len(base) == 0 {
		return own
	}
	merged := maps.Clone(base)
	maps.Copy(merged, own)
	return merged
}

// WithoutNulls copies a Kubernetes config, where null means unset, so that merging it hides nothing.
func WithoutNulls(document Document) Document {
	set := make(Document, len(document))
	for key, value := range document {
		if inner, isMap := value.(Document); isMap {
			set[key] = WithoutNulls(inner)
		} else if value != nil {
			set[key] = value
		}
	}
	return set
}

// DocumentOver is MapOver at every depth.
func DocumentOver(own, base Document) Document {
	if len(own) == 0 || len(base) == 0 {
		return MapOver(own, base)
	}
	merged := MapOver(own, base)
	for key, value := range own {
		ownMap, isMap := value.(Document)
		if baseMap, baseIsMap := base[key].(Document); isMap && baseIsMap {
			merged[key] = DocumentOver(ownMap, baseMap)
		}
	}
	return merged
}
