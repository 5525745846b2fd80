# A patch of the ClusterClass adds the user.
