package near

import (
	"math"
	"slices"
)

// bands is how many chances two texts get to meet.
const bands = 32

// A layout is how a sketch is cut into bands, for one threshold.
type layout struct {
	// rows is the number of bins in a band. Two texts agree in a bin about as often as they are similar.
	rows int
	// enough is how many bands all but one in a thousand pairs at the threshold agree in.
	enough int64
}

func layoutFor(threshold float64) layout {
	const leastChance, mostRows, missed = 0.33, 8, 0.001
	l := layout{rows: mostRows}
	for l.rows > 1 && math.Pow(threshold, float64(l.rows)) < leastChance {
		l.rows--
	}
	chance := min(math.Pow(threshold, float64(l.rows)), 0.99)
	// exactly is the binomial chance of agreeing in just l.enough bands.
	exactly := math.Pow(1-chance, bands)
	for atMost := exactly; atMost <= missed; atMost += exactly {
		exactly *= float64(bands-l.enough) / float64(l.enough+1) * chance / (1 - chance)
		l.enough++
	}
	return l
}

const emptyBin = math.MaxUint64

// sketch fills bins by Fast Similarity Sketching (Dahlgaard, Knudsen and Thorup, 2017). Each round throws
// every shingle into one bin, which keeps the least of the earliest round. So a long text takes one
// round. There must be a hash, and their order is lost.
func sketch(bins, hashes []uint64) {
	for i := range bins {
		bins[i] = emptyBin
	}
	size := uint64(len(bins))
	for round := range size {
		seed, late := round*oddGoldenRatio, round<<32
		for _, hash := range hashes {
			thrown := mix(hash + seed)
			bin := &bins[thrown>>32*size>>32]
			*bin = min(*bin, late|thrown&math.MaxUint32)
		}
		if !slices.Contains(bins, emptyBin) {
			return
		}
		if round == 1 && len(hashes) > 8*len(bins) { // so the text repeats itself
			slices.Sort(hashes)
			hashes = slices.Compact(hashes)
		}
	}
	for i := range bins {
		if bins[i] != emptyBin {
			continue
		}
		for _, hash := range hashes {
			bins[i] = min(bins[i], size<<32|mix(hash+(size+uint64(i))*oddGoldenRatio)&math.MaxUint32)
		}
	}
}
