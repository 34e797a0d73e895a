def list_failed_tests(result):
    return {key for key, test_result in result.test_results.items() if not test_result.passed}


def get_review_reasons(result):
    return {flag.grade_id: flag.reason for flag in result.review_flags}
