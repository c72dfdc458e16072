// Package stores tests whole engines on stores as people run them: restored,
// failed over, upgraded, pooled, and under the settings of a role.
package stores
