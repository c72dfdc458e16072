// Package layout checks which of Belay's packages import which.
package layout
