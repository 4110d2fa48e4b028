// Package packages holds the tests that use the npm and Dart packages as their
// users do: from a new project outside the checkout, against bothy demo.
package packages
