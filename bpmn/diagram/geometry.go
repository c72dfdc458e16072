package diagram

import "math"

type point struct{ x, y float64 }

func (p point) distance(q point) float64 { return math.Hypot(q.x-p.x, q.y-p.y) }

// towards returns the point that lies length from p in the direction of q.
func (p point) towards(q point, length float64) point {
	whole := p.distance(q)
	if whole == 0 {
		return p
	}
	return point{p.x + (q.x-p.x)*length/whole, p.y + (q.y-p.y)*length/whole}
}

// bearing is the direction from p to q, in degrees.
func (p point) bearing(q point) float64 { return math.Atan2(q.y-p.y, q.x-p.x) * 180 / math.Pi }

type box struct{ x, y, w, h float64 }

func boxAround(centre point, w, h float64) box { return box{centre.x - w/2, centre.y - h/2, w, h} }

func boxOf(points []point) box {
	b := boxAround(points[0], 0, 0)
	for _, p := range points[1:] {
		b = b.union(boxAround(p, 0, 0))
	}
	return b
}

func (b box) right() float64  { return b.x + b.w }
func (b box) bottom() float64 { return b.y + b.h }
func (b box) centre() point   { return point{b.x + b.w/2, b.y + b.h/2} }

// The middle of each side.
func (b box) north() point { return point{b.x + b.w/2, b.y} }
func (b box) south() point { return point{b.x + b.w/2, b.bottom()} }
func (b box) west() point  { return point{b.x, b.y + b.h/2} }
func (b box) east() point  { return point{b.right(), b.y + b.h/2} }

func (b box) grow(by float64) box {
	return box{b.x - by, b.y - by, max(b.w+2*by, 0), max(b.h+2*by, 0)}
}

func (b box) union(other box) box {
	x, y := min(b.x, other.x), min(b.y, other.y)
	return box{x, y, max(b.right(), other.right()) - x, max(b.bottom(), other.bottom()) - y}
}

// middleSegment returns the ends of the middle leg of a path.
func middleSegment(path []point) (from, to point) {
	i := (len(path) - 1) / 2
	return path[i], path[i+1]
}

func midpoint(path []point) point {
	from, to := middleSegment(path)
	return point{(from.x + to.x) / 2, (from.y + to.y) / 2}
}
