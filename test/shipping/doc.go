// Package shipping builds a release, and runs its image and what docs/production.md shows.
//
// A container is a chroot here, as the image's user: really so for root, and in a user namespace
// for others. It shares the machine's network, so its two addresses are replaced by free ports on loopback.
package shipping
