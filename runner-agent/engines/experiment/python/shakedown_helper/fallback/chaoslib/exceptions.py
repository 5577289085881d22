class ChaosException(Exception):
    pass


class ActivityFailed(ChaosException):
    pass


class InterruptExecution(ChaosException):
    pass


class InvalidActivity(ChaosException):
    pass


class InvalidControl(ChaosException):
    pass


class InvalidExperiment(ChaosException):
    pass


FailedActivity = ActivityFailed
