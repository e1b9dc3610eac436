package stats

import "slices"

// clustering says that a sample's rows come in clusters, of which it has only a share. The join of sales with a tenth of the
// customers has many rows for each of those, and none for the others. Its rows alone would suggest that few customers were missed.
type clustering struct {
	// numbers has each row's cluster.
	numbers []uint32
	share   float64
}

// pickClusterings returns the clusterings of some of a sample's rows.
func pickClusterings(all []clustering, rows []uint32) (picked []clustering) {
	for _, c := range all {
		numbers := make([]uint32, len(rows))
		for i, row := range rows {
			numbers[i] = c.numbers[row]
		}
		picked = append(picked, clustering{numbers: numbers, share: c.share})
	}
	return picked
}

// asPartners is pick for rows that may be taken many times. If the sample is partial, the copies of each are a cluster.
func (s *Sampled) asPartners(rows []uint32) *Sampled {
	partners := s.pick(rows)
	if share := float64(len(s.weights)) / s.Rows(); !s.isWhole && share < 1 {
		partners.clusterings = append(slices.Clip(partners.clusterings), clustering{numbers: rows, share: share})
	}
	return partners
}

// missedFactor returns how many groups there are for each that the sample's clusters have. groups has each row's.
func (c clustering) missedFactor(groups []uint32) float64 {
	members := make([]uint64, len(groups))
	for row, group := range groups {
		members[row] = uint64(group)<<32 | uint64(c.numbers[row])
	}
	slices.Sort(members)
	members = slices.Compact(members)
	clustersOf := make([]int32, len(groups))
	for _, member := range members {
		clustersOf[member>>32]++
	}
	return jackknife(countOnes(clustersOf), float64(len(members)), c.share)
}

// jackknife returns how many groups there are for each that was seen, when a share of all units was drawn and so many groups
// were seen in only one. It is the first-order estimator of Haas and Stokes.
func jackknife(once, drawn, share float64) float64 { return 1 / (1 - (1-min(share, 1))*once/drawn) }

func countOnes(counts []int32) (ones float64) {
	for _, count := range counts {
		if count == 1 {
			ones++
		}
	}
	return ones
}
