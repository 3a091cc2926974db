from fees import fee

# covers: AC-1
def test_late():
    assert fee(1) == 25

def test_on_time():
    assert fee(0) == 0
