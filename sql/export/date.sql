{{ ("DATE(%s)" if dialect == "sqlite" else "CAST(%s AS DATE)")|format(x) }}
