"""Valid rows, for tests to vary."""

PRODUCTS = [
    {"product_id": "P1", "product_name": "Lamp", "category": "Home"},
    {"product_id": "P2", "product_name": "Atlas", "category": "Books"},
]
CUSTOMERS = [
    {
        "customer_id": "C1",
        "customer_name": "First Customer",
        "customer_segment": "Premium",
        "email": "first@example.com",
        "phone": "555-0100",
    }
]
REVENUE = "select sum(total_revenue) from gold.daily_sales_summary"
FLIGHTS = "select sum(scheduled_flights) from gold.fct_monthly_otp"


def sale(key, day="2026-03-01", quantity=1, **changes):
    return {
        "transaction_id": key,
        "customer_id": "C1",
        "product_id": "P1",
        "quantity": quantity,
        "unit_price": 10,
        "total_amount": 10 * quantity,
        "transaction_timestamp": f"{day}T12:00:00Z",
        "payment_method": "cash",
        "store_id": "S1",
        "status": "completed",
        "updated_at": None,
        **changes,
    }


def refund(key, of, amount=4, **changes):
    fields = {"quantity": 1, "amount": amount, "refunded_at": "2026-04-01T09:00:00Z"}
    return {"refund_id": key, "transaction_id": of, **fields, "updated_at": None, **changes}


def flight(number, day="2026-01-05", **changes):
    return {
        "FlightDate": day,
        "Reporting_Airline": "AA",
        "Flight_Number_Reporting_Airline": number,
        "Origin": "OKC",
        "Dest": "DFW",
        "CRSDepTime": "0600",
        "ArrDelay": 0,
        "Cancelled": 0,
        "Diverted": 0,
        **changes,
    }


def download_name(year, month, suffix="csv"):
    return f"On_Time_Reporting_Carrier_On_Time_Performance_1987_present_{year}_{month}.{suffix}"


def mostly_invalid(count=30):
    return [sale(f"B{n}", status="completed" if n < 5 else "lost") for n in range(count)]
