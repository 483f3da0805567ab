package kube

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"

	authenticationv1 "k8s.io/api/authentication/v1"
	authenticationv1beta1 "k8s.io/api/authentication/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// refusedUser finds the name in a refusal by the API server's authorizer.
var refusedUser = regexp.MustCompile(`User "(.+?)" cannot`)

// UserName returns the name that the cluster knows the caller by, and never an empty one.
// Only where the cluster answers that it has no way to tell, it returns the local login, marked as such.
func (c *Cluster) UserName(ctx context.Context) (string, error) {
	name, err := c.reviewSelf(ctx)
	switch {
	case apierrors.IsForbidden(err): // Before Kubernetes 1.27, that is the answer to all but admins.
		if found := refusedUser.FindStringSubmatch(err.Error()); found != nil {
			return found[1], nil
		}
	case apierrors.IsNotFound(err):
		if login := cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME")); login != "" {
			return login + " (local login)", nil
		}
		return "", errors.New("the cluster has no SelfSubjectReview API, and the variable USER is empty. Set that to your name")
	case err == nil && name == "":
		return "", errors.New("the cluster's SelfSubjectReview has no user name")
	}
	return name, err
}

func (c *Cluster) reviewSelf(ctx context.Context) (name string, _ error) {
	review, err := c.Core.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err == nil {
		return review.Status.UserInfo.Username, nil
	}
	if !apierrors.IsNotFound(err) {
		return "", err
	}
	beta, err := c.Core.AuthenticationV1beta1().SelfSubjectReviews().Create(ctx, &authenticationv1beta1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return beta.Status.UserInfo.Username, nil
}
