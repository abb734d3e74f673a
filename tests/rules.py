"""The business rules in plain Python, written from the manual and not from the SQL."""

from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal


def half_up(top, bottom):
    return (Decimal(top) / bottom).quantize(Decimal("0.01"), ROUND_HALF_UP) if bottom else None


def settle(rows, key, is_valid, states):
    """The winning row of each key. Counts every row's fate in `states`, by batch."""
    versions = defaultdict(list)
    for row in rows:
        if is_valid(row):
            earlier = versions[row[key]]
            stamp = row.get("updated_at") or max((stamp for stamp, *_ in earlier), default="")
            earlier.append((stamp, len(earlier), row))
        else:
            states[row["batch_id"], "quarantined"] += 1
    winners = {name: max(rivals)[2] for name, rivals in versions.items()}
    for name, rivals in versions.items():
        for *_, row in rivals:
            states[row["batch_id"], "current" if row is winners[name] else "superseded"] += 1
    return winners


def sales_gold(feeds):
    states = Counter()
    products = settle(feeds["products"], "product_id", lambda row: row["product_name"], states)
    customers = settle(feeds["customers"], "customer_id", lambda row: True, states)

    def is_valid_sale(row):
        return (
            row["product_id"] in products
            and row["quantity"] > 0
            and abs(row["total_amount"] - row["quantity"] * row["unit_price"]) <= Decimal("0.01")
            and row["status"] in ("completed", "pending", "cancelled")
        )

    def is_valid_refund(row):
        return row["transaction_id"] in sales and row["amount"] > 0

    sales = settle(feeds["sales"], "transaction_id", is_valid_sale, states)
    refunded = Counter()
    for row in settle(feeds["refunds"], "refund_id", is_valid_refund, states).values():
        refunded[row["transaction_id"]] += row["amount"]

    days, by_product, by_customer = defaultdict(list), Counter(), Counter()
    for row in sales.values():
        day = row["transaction_timestamp"][:10]
        days[day].append(row)
        if row["status"] == "completed":
            by_product[day, products[row["product_id"]]["product_name"]] += row["total_amount"]
            segment = customers.get(row["customer_id"], {}).get("customer_segment", "Unknown")
            by_customer[row["customer_id"], segment] += row["total_amount"]

    def summary(day, rows):
        done = [row for row in rows if row["status"] == "completed"]
        revenue = sum(row["total_amount"] for row in done)
        net = revenue - sum(refunded[row["transaction_id"]] for row in done)
        buyers = len({row["customer_id"] for row in rows})
        rate = half_up(100 * len(done), len(rows))
        return day, len(rows), buyers, rate, revenue, half_up(revenue, len(done)), net

    def tier(spend):
        return "High Value" if spend > 1000 else "Medium Value" if spend > 500 else "Low Value"

    return states, {
        "partition_date, total_transactions, unique_customers, completion_rate, total_revenue, "
        "avg_transaction_value, net_revenue from gold.daily_sales_summary": [
            summary(*day) for day in days.items()
        ],
        "transaction_id, net_amount from gold.fct_order_item": [
            (key, row["total_amount"] - refunded[key]) for key, row in sales.items()
        ],
        "data_date, product_name, revenue from gold.product_performance": [
            (*key, revenue) for key, revenue in by_product.items()
        ],
        "customer_id, customer_segment, total_spend, value_tier from gold.customer_value": [
            (*key, spend, tier(spend)) for key, spend in by_customer.items()
        ],
    }


def flights_gold(batches):
    """`batches` are (id, the month it is a download of or None, rows), in order."""
    states, current = Counter(), []

    def key(row):
        return row["FlightDate"], row["Flight_Number_Reporting_Airline"], row["CRSDepTime"]

    for batch_id, month, rows in batches:
        valid = [row for row in rows if row["Origin"]]
        distinct = list({tuple(row.values()): row for row in valid}.values())
        states[batch_id, "quarantined"] += len(rows) - len(valid)
        states[batch_id, "superseded"] += len(valid)
        keys = set(map(key, distinct))
        current = [
            (source, row)
            for source, row in current
            if key(row) not in keys and row["FlightDate"][:7] != month
        ] + [(batch_id, row) for row in distinct]

    months = defaultdict(Counter)
    for source, row in current:
        states[source, "current"] += 1
        states[source, "superseded"] -= 1
        if row["Cancelled"] == 1:
            outcome = "cancelled"
        elif row["Cancelled"] is None or row["ArrDelay"] is None:
            outcome = "unknown"
        else:
            outcome = "late" if row["ArrDelay"] >= 15 else "on_time"
        months[row["FlightDate"][:7]][outcome] += 1
    return states, {
        "month_start, scheduled_flights, late_flights, on_time_pct from gold.fct_monthly_otp": [
            (
                f"{month}-01",
                n.total(),
                n["late"],
                half_up(100 * n["on_time"], n.total() - n["unknown"]),
            )
            for month, n in months.items()
        ]
    }
