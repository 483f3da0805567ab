message: hello
# In either image, the words "stuck", "fail" and "slow" decide what the pods do.
image: app:1
replicas: 1
# Argo CD calls a Deployment that is not ready Degraded after this long.
progressDeadlineSeconds: 600
hook:
  # Set it to add a PreSync Job.
  image: ""
  deletePolicy: ""
